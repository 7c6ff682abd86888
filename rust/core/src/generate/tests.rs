use super::draws::Gamma;
use super::*;
use crate::Runtime;
use crate::runtime::testing::at_every_level;
use crate::testing::assert_close;

/// `numpy.random.RandomState(seed)`
fn seeded(seed: u32, rt: &Runtime) -> RandomState {
    let mut key = [seed; KEY_WORDS];
    for at in 1..KEY_WORDS {
        let last = key[at - 1];
        key[at] = (last ^ (last >> 30)).wrapping_mul(1_812_433_253).wrapping_add(at as u32);
    }
    RandomState::new(&key, KEY_WORDS, None, rt.level()).unwrap()
}

fn flips<const COUNT: usize>(random: &mut RandomState, p: f64) -> [u8; COUNT] {
    let mut flips = [0; COUNT];
    random.fill_flips(p, &mut flips);
    flips
}

#[test]
fn the_twister_gives_the_known_ten_thousandth_word() {
    at_every_level(|rt| {
        let mut twister = seeded(5489, rt).twister;
        assert_eq!(twister.take(), [3_499_211_612, 581_869_302]);
        (2..9999).for_each(|_| twister.skip(1));
        assert_eq!(twister.take(), [4_123_659_995]);
        Ok(())
    });
}

#[test]
fn draws_are_those_of_numpy() {
    at_every_level(|rt| {
        let random = &mut seeded(7, rt);
        assert_eq!([(); 2].map(|()| random.uniform()), [0.07630828937395717, 0.7799187922401146]);
        let normals = [1.690525703800356, -0.4659373705408328, 0.0328201636785844];
        assert_close(&[(); 3].map(|()| random.normal()), &normals, 1e-15);
        assert_eq!(random.choice(10, 4, rt)?, [1, 2, 5, 3]);
        assert_eq!(flips(random, 0.3), [0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1]);
        assert_eq!(flips(random, 0.8), [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 1]);
        let betas = [[1.0, 1.0], [1.0, 2.5], [3.0, 4.0]].map(|ab| random.beta(ab.map(Gamma::new)));
        assert_close(
            &betas,
            &[0.35414797063224557, 0.10266035811477238, 0.7587080446998925],
            1e-15,
        );
        assert_eq!((random.twister.position(), random.spare_normal), (90, None));
        Ok(())
    });
}

#[test]
fn catbird_in_blocks_is_catbird_one_draw_at_a_time() {
    let (dependent, sizes) = ([29, 3], [501, 6]);
    let model =
        Catbird { columns: 37, dependent: &dependent, sizes: &sizes, threshold: 0.3, noise: 0.2 };
    at_every_level(|rt| {
        let (plain, mut expected) = (&mut seeded(1, rt), Vec::new());
        for (m, size) in dependent.into_iter().zip(sizes) {
            let mixing: Vec<_> = (0..m * m).map(|_| plain.normal()).collect();
            let chosen = plain.choice(model.columns, m, rt)?;
            for _ in 0..size {
                let latent: Vec<_> = (0..m).map(|_| plain.normal()).collect();
                let mut row = flips::<37>(plain, model.noise);
                for (place, &column) in chosen.iter().enumerate() {
                    let sum: f64 = (0..m).map(|at| latent[at] * mixing[at * m + place]).sum();
                    row[column as usize] = u8::from(sum / (m as f64).sqrt() < model.threshold);
                }
                expected.extend(row);
            }
        }
        let (random, mut found) = (&mut seeded(1, rt), vec![0u8; expected.len()]);
        model.fill(random, &mut found, rt)?;
        assert!(found == expected);
        assert_eq!(random.normal(), plain.normal());
        Ok(())
    });
}

#[test]
fn canard_gives_the_table_that_numpy_draws() {
    let model = Canard { columns: 4, informative: 2, categories: 5, spread: 10.0, sizes: &[2, 2] };
    at_every_level(|rt| {
        let mut found = [0u8; 16];
        model.fill(&mut seeded(3, rt), &mut found, rt)?;
        assert_eq!(found, [1, 2, 3, 4, 3, 1, 0, 4, 1, 0, 0, 4, 1, 0, 2, 4]);
        Ok(())
    });
}

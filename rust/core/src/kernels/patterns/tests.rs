use super::{Bitsets, Itemsets};
use crate::input::Matrix;
use crate::input::features::Features;
use crate::runtime::testing::at_every_level;
use crate::testing::{Sample, by_column};

#[test]
fn support_is_the_weight_of_the_rows_that_hold_every_item() {
    let sample = Sample::grid(1500, 70, 2, 2).with_noise();
    let (members, bytes) = (sample.members(), sample.x.mapv(|cell| cell as u8));
    let weights: Vec<_> = (0..1500).map(|row| f64::from(1 + row % 3)).collect();
    let weighted = sample.labels.weighted(&weights).unwrap().0;
    let ranges: Vec<_> = (0..70).map(|item| [item; 2]).collect();
    let sets = [[0, 1, 2], [0, 1, 69], [0, 63, 64], [7, 8, 33], [65, 66, 67]];
    let itemsets = Itemsets { items: sets.as_flattened(), length: 3, masks: &[u64::MAX; 5] };
    let holders = |rows: &[usize], set: [u32; 3]| -> Vec<usize> {
        let holds = |&row: &usize| set.iter().all(|&item| bytes[[row, item as usize]] == 1);
        rows.iter().copied().filter(holds).collect()
    };
    let held: Vec<_> = members.iter().flat_map(|rows| sets.map(|set| holders(rows, set))).collect();
    let counts: Vec<_> = held.iter().map(|rows| rows.len() as u32).collect();
    let sums: Vec<f64> =
        held.iter().map(|rows| rows.iter().map(|&row| weights[row]).sum()).collect();
    at_every_level(|rt| {
        for x in [&bytes, &by_column(&bytes)] {
            let features = Features::dense(1500, [(Matrix::U8(x.view()), None)].into_iter());
            let bitsets = Bitsets::new(&features, &sample.labels, &ranges, rt)?;
            assert_eq!(bitsets.count::<u32>(itemsets, &[0, 1], rt)?, counts);
            let bitsets = Bitsets::new(&features, &weighted, &ranges, rt)?;
            assert_eq!(bitsets.count::<f64>(itemsets, &[0, 1], rt)?, sums);
        }
        Ok(())
    });
}

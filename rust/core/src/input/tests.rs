use ndarray::s;

use super::columns::Transposer;
use super::*;
use crate::runtime::testing::at_every_level;
use crate::testing::{Sample, by_column};

#[test]
fn labels_are_numbered_in_ascending_order_and_tallied() {
    for step in [1, 1 << 40] {
        let labels: Vec<i64> = (0..1003).map(|row| (row * row % 11 - 1) * step).collect();
        let names = [-1, 2, 3, 4, 8].map(|name| name * step);
        let code = |label| names.binary_search(label).map_or(NOISE, |code| code as u32);
        let sizes = names.map(|name| labels.iter().filter(|&&label| label == name).count());
        at_every_level(|rt| {
            let (partition, found) = Partition::from_labels(&labels, Some(0), rt)?;
            assert_eq!((&found[..], partition.sizes()), (&names[..], &sizes[..]));
            assert_eq!(partition.codes(), labels.iter().map(code).collect::<Vec<_>>());
            Ok(())
        });
    }
}

#[test]
fn the_range_of_whole_numbers_sees_every_cell() {
    at_every_level(|rt| {
        for place in [0, 77, 202] {
            for (odd, expected) in [(-5.0, Some((-5, 8))), (0.5, None), (f64::NAN, Some((0, 8)))] {
                let mut sample = Sample::grid(29, 7, 1, 9);
                sample.x[[place / 7, place % 7]] = odd;
                assert_eq!(codes::whole_range(sample.matrix(), true, rt)?, expected);
            }
        }
        Ok(())
    });
}

#[test]
fn bit_rows_differ_where_their_cells_do() {
    let sample = Sample::grid(5, 131, 1, 2);
    at_every_level(|rt| {
        let bits = bit_rows(&sample.matrix(), &[0, 1, 2, 3, 4], rt)?;
        for row in 0..5 {
            let words = bits.row(0).iter().zip(bits.row(row));
            let found: u32 = words.map(|(a, b)| (a.to_bits() ^ b.to_bits()).count_ones()).sum();
            assert_eq!(f64::from(found), (&sample.x.row(0) - &sample.x.row(row)).abs().sum());
        }
        Ok(())
    });
}

#[test]
fn columns_of_mixed_types_are_read_as_rows() {
    let x = Sample::grid(83, 23, 1, 200).x;
    let wide = by_column(&x.slice(s![.., ..13]).to_owned());
    let single = by_column(&x.slice(s![.., 13..22]).mapv(|cell| cell as f32));
    let bytes = x.slice(s![.., 22..]).mapv(|cell| cell as u8);
    let parts = [Matrix::F64(wide.view()), Matrix::F32(single.view()), Matrix::U8(bytes.view())];
    let mut found = vec![0.0; 75 * 23];
    Transposer::default().read(&parts, 3..78, &mut found);
    assert_eq!(found, x.as_slice().unwrap()[3 * 23..78 * 23]);
}

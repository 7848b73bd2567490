use proptest::prelude::*;

use super::*;
use crate::base::seeded::seeded;

fn section(kind: ByteKind, range: Range<u64>) -> Section {
    Section { name: String::new(), kind, range }
}

fn owner(range: Range<u64>) -> Owner {
    Owner::function(String::new(), range, None)
}

#[test]
fn nameless_data_goes_to_its_first_user_and_the_rest_to_nobody() {
    let found = Found {
        sections: vec![section(ByteKind::Code, 10..30), section(ByteKind::Data, 40..100)],
        owners: vec![owner(10..20), owner(20..28)],
        // Both functions use the data at 50. The second also uses a table at 60, which points to 90.
        pointers: [(12, 50), (21, 50), (22, 60), (64, 90)].map(|(place, target)| Pointer { place, target }).to_vec(),
        ..Found::default()
    };
    let inventory = Inventory::new(found, 105);
    let pieces: Vec<_> = inventory.pieces.iter().map(|piece| (piece.bytes, piece.section, piece.ownership)).collect();
    use Ownership::*;
    let code = [(10, 0, Nobody), (10, 1, Own(0)), (8, 1, Own(1)), (2, 1, Nobody), (10, 0, Nobody)];
    let data = [(10, 2, Nobody), (10, 2, UsedBy(0)), (30, 2, UsedBy(1)), (10, 2, UsedBy(1)), (5, 0, Nobody)];
    assert_eq!(pieces, [code, data].concat());
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_pieces_add_up_whatever_was_found(
        sections in prop::collection::vec((0..120u64, 0..120u64), 0..6),
        owners in prop::collection::vec((0..120u64, 0..120u64), 0..10),
        pointers in prop::collection::vec((0..120u64, 0..120u64), 0..20),
        file_bytes in 0..100u64,
    ) {
        let found = Found {
            sections: sections.into_iter().map(|(start, end)| section(ByteKind::Data, start..end)).collect(),
            owners: owners.into_iter().map(|(start, end)| owner(start..end)).collect(),
            pointers: pointers.into_iter().map(|(place, target)| Pointer { place, target }).collect(),
            ..Found::default()
        };
        let inventory = Inventory::new(found, file_bytes);
        prop_assert_eq!(inventory.pieces.iter().map(|piece| piece.bytes).sum::<u64>(), file_bytes);
    }
}

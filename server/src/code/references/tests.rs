use proptest::prelude::*;

use super::*;
use crate::base::seeded::seeded;
use crate::code::details::NodeBody;

fn node(bytes: u64, root: Option<Root>) -> Node {
    Node { body: Some(NodeBody { bytes, ..NodeBody::default() }), root }
}

fn referring_to(targets: &[Place]) -> FunctionContents {
    let sites = targets.iter().map(|&target| Site { offset: 0, link: Link::Reference, target }).collect();
    FunctionContents { sites, ..FunctionContents::default() }
}

#[test]
fn a_function_retains_its_data_and_what_that_points_to() {
    // The export uses a table of 40 bytes at 100, which points to the second function. That one uses 60 bytes at 140.
    let nodes = [node(1, Some(Root::Export)), node(2, Some(Root::Data))];
    let mut contents = Contents {
        functions: vec![referring_to(&[Place::Data(100)]), referring_to(&[Place::Data(140)])],
        pointers: vec![StoredPointer { place: 108, target: Place::Function(1) }],
        ..Contents::default()
    };
    contents.extents.push(100..200);
    let references = References::new(&nodes, contents);
    assert_eq!([0, 1, 2, 3].map(|vertex| references.retained_bytes(vertex)), [103, 62, 102, 60]);
    assert_eq!(references.saving_without(2, 1), Saving { bytes: 62, at_most_bytes: 62 });
}

proptest! {
    #![proptest_config(seeded(200))]

    /// By the definition: take the vertex away, and see what the root no longer reaches.
    #[test]
    fn retained_bytes_are_those_that_go(edges in prop::collection::vec((0..8usize, 0..8usize), 0..16)) {
        let reached = |without: Option<usize>| {
            let mut reached = 1u64;
            for _ in 0..8 {
                for &(from, to) in edges.iter().filter(|&&(from, to)| Some(from) != without && Some(to) != without) {
                    reached |= (reached >> from & 1) << to;
                }
            }
            reached
        };
        // Each function's size is its bit, so a sum of sizes is a set.
        let nodes: Vec<Node> = (0..8).map(|index| node(1 << index, (index == 0).then_some(Root::Export))).collect();
        let targets = |user| Vec::from_iter(edges.iter().filter(|edge| edge.0 == user).map(|edge| Place::Function(edge.1)));
        let functions = (0..8).map(|user| referring_to(&targets(user))).collect();
        let references = References::new(&nodes, Contents { functions, ..Contents::default() });
        for vertex in 1..8 {
            let is_live = reached(None) >> vertex & 1 == 1;
            prop_assert_eq!(references.arrival(vertex) != Arrival::Unreached, is_live);
            if is_live {
                prop_assert_eq!(references.retained_bytes(vertex), reached(None) - reached(Some(vertex)));
            }
        }
    }
}

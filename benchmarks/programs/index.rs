// index ROUNDS: sorts, maps and formats records on a thread of its own.
use std::collections::BTreeMap;

#[inline(never)]
fn build_index(mut seed: u64) -> usize {
    let mut index: BTreeMap<String, Vec<u64>> = BTreeMap::new();
    for _ in 0..20_000 {
        seed = (seed * 1_103_515_245 + 12_345) % 2_147_483_648;
        index.entry((seed % 3001).to_string()).or_default().push(seed);
    }
    index.values_mut().for_each(|values| values.sort());
    format!("{:?}", index).len()
}

fn main() {
    let rounds: u64 = std::env::args().nth(1).and_then(|n| n.parse().ok()).unwrap_or(1);
    let worker = std::thread::spawn(move || (0..rounds).map(build_index).sum::<usize>());
    println!("{}", worker.join().unwrap());
}

// Inlined and generic Rust functions, for the symbolizer to name.
use std::hint::black_box;

mod geometry {
    pub struct Square(pub u64);

    impl Square {
        #[inline(always)]
        pub fn area(&self) -> u64 {
            std::hint::black_box(self.0) * self.0
        }
    }

    #[inline(never)]
    pub fn total_area(squares: &[Square]) -> u64 {
        squares.iter().map(Square::area).sum()
    }
}

fn main() {
    let squares: Vec<_> = (0..black_box(9)).map(geometry::Square).collect();
    println!("{}", geometry::total_area(&squares));
}

// Inlined and generic Rust functions, for the symbolizer to name.

mod geometry {
    pub struct Square(pub u64);

    impl Square {
        #[inline(always)]
        pub fn area(&self) -> u64 {
            self.0 * unsafe { std::ptr::read_volatile(&self.0) }
        }
    }

    #[inline(never)]
    pub fn total_area(squares: &[Square]) -> u64 {
        squares.iter().map(Square::area).sum()
    }
}

fn main() {
    let squares: Vec<_> = (0..9 * std::env::args().count() as u64).map(geometry::Square).collect();
    println!("{}", geometry::total_area(&squares));
}

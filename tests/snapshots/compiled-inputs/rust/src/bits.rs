pub struct Bits(pub u32);

impl Bits {
    #[inline]
    pub fn mask(&self, other: u32) -> u32 {
        self.0 & other
    }
}

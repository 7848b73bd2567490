pub struct Stack(Vec<u32>);

impl Stack {
    pub fn top(&self) -> u32 {
        if self.0.is_empty() { 0 } else { self.0[self.0.len() - 1] }
    }
}

impl Default for Stack {
    fn default() -> Self {
        Stack(Vec::new())
    }
}

//! Large tables that cost the host nothing until they are touched.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

/// A page-aligned array of zeroes. A `Vec` of over-aligned elements would be cleared eagerly.
#[derive(Debug)]
pub struct ZeroedArray<T> {
    pages: MmapMut,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> ZeroedArray<T> {
    pub fn new(len: usize) -> std::io::Result<Self> {
        let pages = MmapMut::map_anon(len.saturating_mul(size_of::<T>()))?;
        let len = bytemuck::cast_slice::<u8, T>(&pages).len();
        Ok(Self { pages, len, element: PhantomData })
    }

    /// For a table that will be used all over: asks for huge pages, which spare the host's TLB.
    pub fn dense(self) -> Self {
        // It is only advice, and a host may decline it.
        #[cfg(target_os = "linux")]
        let _ = self.pages.advise(memmap2::Advice::HugePage);
        self
    }
}

// Repeating the checked cast on every access took a twentieth of the simulator's time.
#[expect(unsafe_code)]
impl<T: Pod> Deref for ZeroedArray<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `new` cast this same mapping, which never moves or shrinks, to `len` elements.
        unsafe { std::slice::from_raw_parts(self.pages.as_ptr().cast(), self.len) }
    }
}

#[expect(unsafe_code)]
impl<T: Pod> DerefMut for ZeroedArray<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`; `self` is borrowed exclusively, and any bytes are a valid `T`.
        unsafe { std::slice::from_raw_parts_mut(self.pages.as_mut_ptr().cast(), self.len) }
    }
}

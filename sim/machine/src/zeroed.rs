//! Large tables that cost the host nothing until they are touched.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

/// A page-aligned array of zeroes. A `Vec` of over-aligned elements would be cleared eagerly.
#[derive(Debug)]
pub struct ZeroedArray<T> {
    pages: MmapMut,
    element: PhantomData<T>,
}

impl<T: Pod> ZeroedArray<T> {
    pub fn new(len: usize) -> std::io::Result<Self> {
        Ok(Self { pages: MmapMut::map_anon(len * size_of::<T>())?, element: PhantomData })
    }
}

impl<T: Pod> Deref for ZeroedArray<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.pages)
    }
}

impl<T: Pod> DerefMut for ZeroedArray<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.pages)
    }
}

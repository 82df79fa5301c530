//! Shared with the fuzzer.

/// Builds a file from the manual's description alone, with true checksums whatever it holds.
pub fn file(records: &[u8], tables: &[u8]) -> Vec<u8> {
    let (mut bytes, mut offset) = (b"\x89SWT\r\n\x1a\n\x01\0\0\0".to_vec(), [0; 8]);
    for plain in [records, tables] {
        offset = (bytes.len() as u64).to_le_bytes();
        let (compressed, length) =
            (zstd::bulk::compress(plain, 1).unwrap(), (plain.len() as u32).to_le_bytes());
        let checksum = crc32fast::hash(&[&offset[..], &length, &compressed].concat());
        bytes.extend(
            [(compressed.len() as u32).to_le_bytes(), length, checksum.to_le_bytes()].concat(),
        );
        bytes.extend(compressed);
    }
    [&bytes[..], &offset, b"SWT-END\n"].concat()
}

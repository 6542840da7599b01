//! Writes `.npy` files, for tests and benchmarks.

/// `order` is `"C"` or `"F"`, and `shape` is a Python tuple.
pub fn npy(dtype: &str, order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let fortran = if order == "F" { "True" } else { "False" };
    with_header(
        &format!("{{'descr': '{dtype}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n"),
        data,
    )
}

pub fn with_header(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

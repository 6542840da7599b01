//! Walks the fields of an encoded protobuf message without copying them.

use bytes::BufMut;

use super::failure::Malformed;

/// prost's own limit.
const DEEPEST_GROUP: u32 = 100;
const LENGTH_DELIMITED: u32 = 2;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    Varint(u64),
    Fixed64([u8; 8]),
    Bytes(&'a [u8]),
    /// Nothing that is read by hand: 32 bits, the start or end of a group, or a field within one.
    Other,
}

/// The fields of a message that have not been read yet.
pub(crate) struct Fields<'a> {
    pub rest: &'a [u8],
    open_groups: u32,
}

impl<'a> Fields<'a> {
    pub fn new(message: &'a [u8]) -> Self {
        Self { rest: message, open_groups: 0 }
    }

    pub fn is_in_group(&self) -> bool {
        self.open_groups > 0
    }

    /// The next field's number and value. A group comes a field at a time, so no call is slow.
    #[inline]
    pub fn next(&mut self) -> Result<Option<(u32, Value<'a>)>, Malformed> {
        if self.rest.is_empty() {
            return Ok(None);
        }
        let Ok(key @ 8..) = u32::try_from(self.varint()?) else {
            return Err(Malformed::Protobuf("a field's number is out of range"));
        };
        let value = match key & 7 {
            0 => Value::Varint(self.varint()?),
            1 => Value::Fixed64(self.take(8)?.as_chunks().0[0]),
            LENGTH_DELIMITED => {
                let len = self.varint()?;
                Value::Bytes(self.take(len)?)
            }
            3 if self.open_groups == DEEPEST_GROUP => {
                return Err(Malformed::Protobuf("it nests groups too deeply"));
            }
            3 => {
                self.open_groups += 1;
                Value::Other
            }
            4 if self.is_in_group() => {
                self.open_groups -= 1;
                Value::Other
            }
            4 => return Err(Malformed::Protobuf("a group ends that never began")),
            5 => self.take(4).map(|_| Value::Other)?,
            _ => return Err(Malformed::Protobuf("a field has an unknown wire type")),
        };
        Ok(Some((key >> 3, if self.is_in_group() { Value::Other } else { value })))
    }

    #[inline]
    pub fn varint(&mut self) -> Result<u64, Malformed> {
        let mut value = 0;
        for (index, &byte) in self.rest.iter().take(10).enumerate() {
            value |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 && (index < 9 || byte < 2) {
                self.rest = &self.rest[index + 1..];
                return Ok(value);
            }
        }
        Err(Malformed::Protobuf("a number is cut off or too long"))
    }

    #[inline]
    fn take(&mut self, len: u64) -> Result<&'a [u8], Malformed> {
        let taken = usize::try_from(len).ok().and_then(|len| self.rest.split_off(..len));
        taken.ok_or(Malformed::Protobuf("a field runs past the end of its message"))
    }
}

/// The size of the field `number` when it holds `len` bytes.
#[inline]
pub(crate) fn field_len(number: u32, len: usize) -> usize {
    prost::length_delimiter_len(key(number)) + prost::length_delimiter_len(len) + len
}

/// Writes what comes before the `len` bytes of the field `number`.
#[inline]
pub(crate) fn begin_field(number: u32, len: usize, output: &mut impl BufMut) {
    put_varint(key(number), output);
    put_varint(len, output);
}

/// A length delimiter is a plain varint.
#[inline]
fn put_varint(value: usize, output: &mut impl BufMut) {
    prost::encode_length_delimiter(value, output).expect("the output grows as needed");
}

fn key(number: u32) -> usize {
    (number << 3 | LENGTH_DELIMITED) as usize
}

//! Walks the fields of an encoded protobuf message, without copying them.

use super::Malformed;

#[derive(Clone, Copy, Debug)]
pub(super) enum Value<'a> {
    Varint(u64),
    Fixed64([u8; 8]),
    Bytes(&'a [u8]),
    Fixed32,
}

/// The fields of a message that have not been read yet.
pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    /// The next field's number and value.
    #[inline]
    pub fn next(&mut self) -> Result<Option<(u64, Value<'a>)>, Malformed> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let key = self.varint()?;
        let value = match key & 7 {
            _ if key < 8 || key > u32::MAX.into() => {
                return Err(Malformed::Protobuf("a field's number is out of range"));
            }
            0 => Value::Varint(self.varint()?),
            1 => Value::Fixed64(self.take(8)?.as_chunks().0[0]),
            2 => {
                let len = self.varint()?;
                Value::Bytes(self.take(len)?)
            }
            5 => self.take(4).map(|_| Value::Fixed32)?,
            3 | 4 => {
                return Err(Malformed::Protobuf("it nests groups, which proto3 does not have"));
            }
            _ => return Err(Malformed::Protobuf("a field has an unknown wire type")),
        };
        Ok(Some((key >> 3, value)))
    }

    #[inline]
    pub fn varint(&mut self) -> Result<u64, Malformed> {
        let mut value = 0;
        for (index, &byte) in self.0.iter().take(10).enumerate() {
            value |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 && (index < 9 || byte < 2) {
                self.0 = &self.0[index + 1..];
                return Ok(value);
            }
        }
        Err(Malformed::Protobuf("a number is cut off or too long"))
    }

    #[inline]
    fn take(&mut self, len: u64) -> Result<&'a [u8], Malformed> {
        let taken = usize::try_from(len).ok().and_then(|len| self.0.split_off(..len));
        taken.ok_or(Malformed::Protobuf("a field runs past the end of its message"))
    }
}

const WRONG_TYPE: Malformed = Malformed::Protobuf("a field has the wrong wire type");

impl<'a> Value<'a> {
    /// Like every protobuf decoder, this keeps the low bits of a number that is too large.
    pub fn uint32(self) -> Result<u32, Malformed> {
        self.varint().map(|value| value as u32)
    }

    pub fn varint(self) -> Result<u64, Malformed> {
        if let Self::Varint(value) = self { Ok(value) } else { Err(WRONG_TYPE) }
    }

    pub fn bool(self) -> Result<bool, Malformed> {
        self.varint().map(|value| value != 0)
    }

    pub fn double(self) -> Result<f64, Malformed> {
        if let Self::Fixed64(bytes) = self {
            Ok(f64::from_le_bytes(bytes))
        } else {
            Err(WRONG_TYPE)
        }
    }

    pub fn bytes(self) -> Result<&'a [u8], Malformed> {
        if let Self::Bytes(bytes) = self { Ok(bytes) } else { Err(WRONG_TYPE) }
    }
}

//! Reads MessagePack as a stream. It never holds a document in memory, and skips nested values
//! without recursion.

use std::io::{BufReader, Read, Seek};

use rmp::Marker;

use crate::{Error, Reader, Region, Result};

/// C++ kernel names reach several thousand bytes.
const MAX_TEXT: u64 = 1 << 20;

/// The start of a value.
enum Token {
    Number(u64),
    Text(u64),
    List(u64),
    Map(u64),
    /// Anything else, with the number of its bytes that are still to come.
    Other(u64),
}

pub(crate) struct Document<'a> {
    region: Region<'a>,
    input: BufReader<Reader<'a>>,
    what: &'static str,
}

impl<'a> Document<'a> {
    pub fn new(region: Region<'a>, what: &'static str) -> Self {
        Self { region, input: region.buffered(), what }
    }

    /// A whole number that is not negative, or a truth value as 0 or 1.
    pub fn number(&mut self) -> Result<u64> {
        match self.token()? {
            Token::Number(number) => Ok(number),
            _ => Err(self.error("lacks a number")),
        }
    }

    pub fn text(&mut self) -> Result<String> {
        let Token::Text(len) = self.token()? else { return Err(self.error("lacks a string")) };
        if len > MAX_TEXT {
            return Err(self.error(&format!("has a string of {len} bytes, over {MAX_TEXT},")));
        }
        let mut bytes = vec![0; len as usize];
        self.fill(&mut bytes)?;
        Ok(String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }

    /// Calls `item` for each item of a list. It must read or skip the item.
    pub fn list(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let Token::List(count) = self.token()? else { return Err(self.error("lacks a list")) };
        for _ in 0..count {
            item(self)?;
        }
        Ok(())
    }

    /// Calls `value` with each key of a map. It must read or skip the value.
    pub fn map(&mut self, mut value: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        let Token::Map(count) = self.token()? else { return Err(self.error("lacks a map")) };
        for _ in 0..count {
            let key = self.text()?;
            value(self, &key)?;
        }
        Ok(())
    }

    pub fn skip(&mut self) -> Result<()> {
        let mut pending = 1u64;
        while pending > 0 {
            pending -= 1;
            match self.token()? {
                Token::Number(_) => {}
                Token::Text(len) | Token::Other(len) => self.input.seek_relative(len as i64)?,
                Token::List(count) => pending = pending.saturating_add(count),
                Token::Map(count) => pending = pending.saturating_add(2 * count),
            }
        }
        // Seeking past the end succeeds, so truncation has to be checked here.
        if self.input.stream_position()? > self.region.len() {
            return Err(self.error("is cut short"));
        }
        Ok(())
    }

    pub fn error(&mut self, problem: &str) -> Error {
        let offset = self.input.stream_position().unwrap_or(0).min(self.region.len());
        self.region.error(offset, format!("{} {problem} here", self.what))
    }

    fn token(&mut self) -> Result<Token> {
        let marker = Marker::from_u8(self.big_endian(1)? as u8);
        Ok(match marker {
            Marker::FixPos(number) => Token::Number(number.into()),
            Marker::False => Token::Number(0),
            Marker::True => Token::Number(1),
            Marker::U8 => Token::Number(self.big_endian(1)?),
            Marker::U16 => Token::Number(self.big_endian(2)?),
            Marker::U32 => Token::Number(self.big_endian(4)?),
            Marker::U64 => Token::Number(self.big_endian(8)?),
            Marker::I8 => self.signed(1)?,
            Marker::I16 => self.signed(2)?,
            Marker::I32 => self.signed(4)?,
            Marker::I64 => self.signed(8)?,
            Marker::FixStr(len) => Token::Text(len.into()),
            Marker::Str8 | Marker::Bin8 => Token::Text(self.big_endian(1)?),
            Marker::Str16 | Marker::Bin16 => Token::Text(self.big_endian(2)?),
            Marker::Str32 | Marker::Bin32 => Token::Text(self.big_endian(4)?),
            Marker::FixArray(count) => Token::List(count.into()),
            Marker::Array16 => Token::List(self.big_endian(2)?),
            Marker::Array32 => Token::List(self.big_endian(4)?),
            Marker::FixMap(count) => Token::Map(count.into()),
            Marker::Map16 => Token::Map(self.big_endian(2)?),
            Marker::Map32 => Token::Map(self.big_endian(4)?),
            Marker::Null | Marker::FixNeg(_) => Token::Other(0),
            Marker::F32 => Token::Other(4),
            Marker::F64 => Token::Other(8),
            Marker::FixExt1 => Token::Other(2),
            Marker::FixExt2 => Token::Other(3),
            Marker::FixExt4 => Token::Other(5),
            Marker::FixExt8 => Token::Other(9),
            Marker::FixExt16 => Token::Other(17),
            Marker::Ext8 => Token::Other(self.big_endian(1)? + 1),
            Marker::Ext16 => Token::Other(self.big_endian(2)? + 1),
            Marker::Ext32 => Token::Other(self.big_endian(4)? + 1),
            Marker::Reserved => return Err(self.error("is not MessagePack")),
        })
    }

    fn signed(&mut self, width: usize) -> Result<Token> {
        let bits = self.big_endian(width)?;
        Ok(if bits >> (8 * width - 1) == 0 { Token::Number(bits) } else { Token::Other(0) })
    }

    fn big_endian(&mut self, width: usize) -> Result<u64> {
        let mut bytes = [0; 8];
        self.fill(&mut bytes[8 - width..])?;
        Ok(u64::from_be_bytes(bytes))
    }

    fn fill(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.input.read_exact(buffer).map_err(|error| match error.kind() {
            std::io::ErrorKind::UnexpectedEof => self.error("is cut short"),
            _ => error.into(),
        })
    }
}

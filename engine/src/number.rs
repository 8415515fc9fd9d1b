//! The element formats, implemented in f64 from their bit widths.
//!
//! The kernels convert numbers with instructions and bit tricks. This module shares no code with
//! them, so it is an independent check.

/// A floating-point format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    F32,
    F16,
    Bf16,
    /// FP8 E4M3 as the Open Compute Project defines it.
    Fp8Ocp,
    /// FP8 E4M3 as gfx942 reads it: the same bits mean half the value, and there is no negative
    /// zero.
    Fp8Fnuz,
}

impl Format {
    /// The formats that kernels write.
    pub const OUTPUTS: [Self; 3] = [Self::F32, Self::F16, Self::Bf16];

    pub fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::Fp8Ocp => "fp8",
            Self::Fp8Fnuz => "fp8-fnuz",
        }
    }

    /// The size of one element in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
            Self::Fp8Ocp | Self::Fp8Fnuz => 1,
        }
    }

    /// The number of fraction bits, and the exponent of the smallest normal number.
    fn shape(self) -> (i32, i32) {
        match self {
            Self::F32 => (23, -126),
            Self::F16 => (10, -14),
            Self::Bf16 => (7, -126),
            Self::Fp8Ocp => (3, -6),
            Self::Fp8Fnuz => (3, -7),
        }
    }

    fn sign_bit(self) -> u32 {
        1 << (self.size() * 8 - 1)
    }

    /// The bits of infinity in the formats that have one.
    fn infinity(self) -> Option<u32> {
        let fraction = self.shape().0;
        (self.size() > 1).then(|| (self.sign_bit() - 1) >> fraction << fraction)
    }

    /// The exponent that numbers near `value` have.
    fn exponent(self, value: f64) -> i32 {
        ((value.abs().to_bits() >> 52) as i32 - 1023).max(self.shape().1)
    }

    /// The distance between neighbouring numbers near `value`.
    pub fn spacing(self, value: f64) -> f64 {
        power_of_two(self.exponent(value) - self.shape().0)
    }

    /// Encodes a value, rounding to nearest with ties to even. It must be within the format's
    /// range, or be an infinity that the format has.
    fn bits(self, value: f64) -> u32 {
        let (fraction, lowest) = self.shape();
        let magnitude = match self.infinity() {
            Some(infinity) if value.is_infinite() => infinity,
            _ => {
                let steps = (value.abs() / self.spacing(value)).round_ties_even() as u32;
                (((self.exponent(value) - lowest) as u32) << fraction) + steps
            }
        };
        if value < 0.0 && magnitude != 0 { magnitude | self.sign_bit() } else { magnitude }
    }

    fn value(self, bits: u32) -> f64 {
        let (fraction, lowest) = self.shape();
        let magnitude = bits & !self.sign_bit();
        let size = match (self, self.infinity()) {
            (Self::Fp8Ocp, _) if magnitude == 0x7f => f64::NAN,
            (Self::Fp8Fnuz, _) if bits == 0x80 => f64::NAN,
            (_, Some(infinity)) if magnitude > infinity => f64::NAN,
            (_, Some(infinity)) if magnitude == infinity => f64::INFINITY,
            _ => {
                let above = (magnitude >> fraction).saturating_sub(1);
                let steps = f64::from(magnitude - (above << fraction));
                steps * power_of_two(lowest + above as i32 - fraction)
            }
        };
        if bits == magnitude { size } else { -size }
    }

    /// The nearest number that the format holds.
    pub fn round(self, value: f64) -> f64 {
        self.value(self.bits(value))
    }

    /// The values as a device stores them.
    pub fn encode(self, values: &[f64]) -> Vec<u8> {
        values
            .iter()
            .flat_map(|&v| self.bits(v).to_le_bytes().into_iter().take(self.size()))
            .collect()
    }

    /// The reverse of [`Self::encode`].
    pub fn decode(self, bytes: &[u8]) -> Vec<f64> {
        let bits = |element: &[u8]| element.iter().rfold(0, |bits, &b| bits << 8 | u32::from(b));
        bytes.chunks_exact(self.size()).map(|element| self.value(bits(element))).collect()
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Seeded test data, the same on every machine (SplitMix64).
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// Numbers of `format` with either sign and a size from `scale / 32` to `scale`.
    ///
    /// They stay away from zero, because some matrix units flush subnormals, and because a kernel
    /// that skipped a zero would still get the right result.
    pub fn values(&mut self, format: Format, count: usize, scale: f64) -> Vec<f64> {
        let mut value = || {
            let bits = self.bits();
            let size = (1.0 + 31.0 * (bits >> 11) as f64 / (1u64 << 53) as f64) / 32.0 * scale;
            format.round(if bits & 1 == 0 { size } else { -size })
        };
        (0..count).map(|_| value()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_bit_patterns() {
        for (format, bits, value) in [
            (Format::F16, 0x3c00, 1.0),
            (Format::F16, 0x7bff, 65504.0),
            (Format::F16, 0x0001, 2f64.powi(-24)),
            (Format::F16, 0xfc00, f64::NEG_INFINITY),
            (Format::Bf16, 0xc049, -3.140625),
            (Format::Fp8Ocp, 0x7e, 448.0),
            (Format::Fp8Ocp, 0x01, 2f64.powi(-9)),
            (Format::Fp8Fnuz, 0x7f, 240.0),
            (Format::Fp8Fnuz, 0xc0, -1.0),
        ] {
            assert_eq!((format.value(bits), format.bits(value)), (value, bits), "{format:?}");
        }
    }

    #[test]
    fn f32_agrees_with_the_cpu() {
        let mut random = Random::new(1);
        for _ in 0..10_000 {
            let exponent = (random.bits() % 270) as i32 - 145;
            let value = (random.bits() as i64) as f64 / 2f64.powi(63) * 2f64.powi(exponent);
            assert_eq!(Format::F32.round(value), f64::from(value as f32));
        }
    }

    #[test]
    fn ties_go_to_even() {
        assert_eq!(Format::F16.round(2049.0), 2048.0);
        assert_eq!(Format::F16.round(2051.0), 2052.0);
        assert_eq!(Format::F16.round(4095.0), 4096.0);
    }

    #[test]
    fn poison_is_nan_in_every_output_format() {
        for format in Format::OUTPUTS {
            assert!(format.decode(&[0xff; 4])[0].is_nan());
        }
    }
}

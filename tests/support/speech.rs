//! Made-up speech whose scores have the statistics of wav2vec2's, and transcripts of it.

use fastrand::Rng;

pub const VOCABULARY: usize = 32;
pub const BLANK: u32 = 0;
pub const SEPARATOR: u32 = 1;

pub type Phrase = Vec<Vec<u32>>;

fn letter(rng: &mut Rng) -> u32 {
    rng.u32(SEPARATOR + 1..VOCABULARY as u32)
}

fn random_phrase(rng: &mut Rng) -> Phrase {
    let word = |rng: &mut Rng| (0..rng.usize(2..8)).map(|_| letter(rng)).collect();
    (0..rng.usize(5..20)).map(|_| word(rng)).collect()
}

/// Near enough to normal.
fn around(rng: &mut Rng, mean: f32, deviation: f32) -> f32 {
    mean + 2.0 * deviation * (rng.f32() + rng.f32() + rng.f32() - 1.5)
}

pub struct Speech {
    /// Frames x vocabulary, at 50 frames a second. The best label leads a frame by about 9, and 30%
    /// of frames are not blank.
    pub scores: Vec<f32>,
    /// What the frames' best labels spell.
    pub phrases: Vec<Phrase>,
}

impl Speech {
    pub fn new(seconds: usize) -> Self {
        let rng = &mut Rng::with_seed(1);
        let mut labels = Vec::new();
        let mut phrases = Vec::new();
        while labels.len() < 50 * seconds {
            let mut phrase = Vec::new();
            for word in random_phrase(rng) {
                for &token in word.iter().chain(&[SEPARATOR]) {
                    labels.extend(vec![token; rng.usize(1..3)]);
                    labels.extend(vec![BLANK; rng.usize(1..7)]);
                }
                phrase.push(word);
                if labels.len() >= 50 * seconds {
                    break;
                }
            }
            phrases.push(phrase);
        }
        let mut scores = Vec::with_capacity(labels.len() * VOCABULARY);
        for label in labels {
            scores.extend((0..VOCABULARY as u32).map(|col| match col {
                _ if col == label => -0.01,
                BLANK => around(rng, -7.0, 3.0).min(-0.5),
                _ => around(rng, -15.0, 2.0),
            }));
        }
        Self { scores, phrases }
    }

    /// The transcript with this share of its tokens drawn anew.
    pub fn misheard(&self, share: f64) -> Vec<Phrase> {
        let rng = &mut Rng::with_seed(2);
        let mut phrases = self.phrases.clone();
        for token in phrases.iter_mut().flatten().flatten() {
            if rng.f64() < share {
                *token = letter(rng);
            }
        }
        phrases
    }

    /// The transcript with 5% of its phrases missing, and as many that were never spoken.
    pub fn edited(&self) -> Vec<Phrase> {
        let rng = &mut Rng::with_seed(3);
        let mut phrases = Vec::new();
        for (index, phrase) in self.phrases.iter().enumerate() {
            phrases.extend((index % 20 != 7).then(|| phrase.clone()));
            phrases.extend((index % 20 == 15).then(|| random_phrase(rng)));
        }
        phrases
    }
}

/// A transcript as plain CTC takes it, with a separator after each word.
pub fn ctc_tokens(phrases: &[Phrase]) -> Vec<u32> {
    phrases.iter().flatten().flat_map(|word| word.iter().copied().chain([SEPARATOR])).collect()
}

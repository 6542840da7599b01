use super::{Separator, Timestamps, Transcript, Vocabulary};
use crate::Span;

fn vocabulary(tokens: &[&str], blank: Option<u32>) -> Vocabulary {
    Vocabulary::new(tokens.iter().copied().zip(0..), blank, Separator::Auto).unwrap()
}

/// Each word takes one frame of a second, with a frame between words.
fn timed(transcript: &Transcript) -> Timestamps {
    let words = transcript.spell(|_| ()).concat().len() as u32;
    let spans = (0..words).map(|word| Span::new(Some(2 * word + 1..2 * word + 2), 0.5));
    transcript.timestamps(&spans.collect::<Vec<_>>(), 1.0).unwrap()
}

fn texts(transcript: &Transcript) -> [String; 2] {
    let Timestamps { words, phrases } = timed(transcript);
    [phrases, words].map(|all| all.into_iter().map(|one| one.text).collect::<Vec<_>>().join("/"))
}

#[test]
fn a_phrase_ends_with_its_line_or_its_sentence() {
    let text = "\u{feff}It costs 3.5, i.e. little.  Really?\r\n\r\n  Yes  sir\rNo";
    assert_eq!(texts(&Transcript::new(text))[0], "It costs 3.5, i.e. little./Really?/Yes  sir/No");
    assert_eq!(
        texts(&Transcript::by_lines(text))[0],
        "It costs 3.5, i.e. little.  Really?/Yes  sir/No"
    );
}

#[test]
fn what_is_no_word_joins_one_and_is_not_spelled() {
    let transcript = Transcript::new("- Wait ' no ! « Go » on. *\n***\nEnd");
    assert_eq!(texts(&transcript)[1], "- Wait '/no !/« Go »/on. */End");
    assert_eq!(transcript.spell(str::to_owned).concat(), ["Wait", "no", "Go", "on.", "End"]);
}

#[test]
fn a_character_is_its_token_in_either_case_and_any_normal_form() {
    let letters = vocabulary(&["<pad>", "|", "A", "É", "'", "b", "B", "ab"], None);
    assert_eq!((letters.blank(), letters.separator()), (0, Some(1)));
    assert_eq!(letters.spell("“ae\u{301}’bB|-”"), [2, 3, 4, 5, 6]);
    assert!(letters.spell("a1").is_empty() && letters.spell("az").is_empty());
}

#[test]
fn the_blank_spells_nothing_and_must_be_known() {
    assert_eq!(vocabulary(&["-", " ", "a"], Some(0)).spell("a-a"), [2, 2]);
    assert_eq!(vocabulary(&["[PAD]", "<blk>", "a"], None).blank(), 1);
    let unknown = Vocabulary::new([("a", 0)], None, Separator::None).unwrap_err();
    assert!(unknown.to_string().starts_with("blank must be given"), "{unknown}");
}

#[test]
fn what_was_never_spoken_is_in_no_format() {
    let spans =
        [Span::default(), Span::new(Some(35..40), 0.25), Span::new(Some(180_000..180_001), 0.0)];
    let timed = Transcript::new("Title\nIn 1999").timestamps(&spans, 0.02).unwrap();
    assert_eq!((&timed.phrases[0].seconds, timed.phrases[1].confidence), (&None, 0.25));
    assert_eq!(timed.words[1].seconds, Some(0.7..0.8));
    assert_eq!(timed.srt(), "1\n00:00:00,700 --> 01:00:00,020\nIn 1999\n\n");
    assert_eq!(timed.vtt(), "WEBVTT\n\n00:00:00.700 --> 01:00:00.020\nIn 1999\n\n");
    assert_eq!(timed.ctm("a b"), "a_b 1 0.700 0.100 In 0.250\na_b 1 3600.000 0.020 1999 0.000\n");
    assert!(!timed.textgrid().contains("Title"));
}

#[test]
fn text_stays_text_in_every_format() {
    let timed = timed(&Transcript::by_lines("<i>a</i> --> \"b\"\u{1b} & {\\an8} 1 < 2"));
    let cue = |file: String| file.trim_end().lines().last().unwrap().replace('\u{2060}', "~");
    assert_eq!(cue(timed.srt()), "<~i>a<~/i> --~> \"b\"  & {~\\an8} 1 < 2");
    assert_eq!(cue(timed.vtt()), "&lt;i&gt;a&lt;/i&gt; --&gt; \"b\"  &amp; {\\an8} 1 &lt; 2");
    assert!(
        timed
            .ctm(";;x")
            .lines()
            .all(|line| line.starts_with("_;;x") && line.split(' ').count() == 6)
    );
    assert!(timed.textgrid().contains("text = \"\"\"b\"\"  &\"\n"));
}

#[test]
fn a_solution_of_another_text_or_a_frame_of_no_length_is_refused() {
    let transcript = Transcript::new("one two");
    let error =
        |spans: &[Span], seconds| transcript.timestamps(spans, seconds).unwrap_err().to_string();
    assert_eq!(error(&[], 1.0), "the solution has 0 words, but the transcript has 2");
    for seconds in [0.0, -1.0, f64::NAN, 1e300] {
        assert!(error(&[], seconds).starts_with("frame_seconds is"));
    }
}

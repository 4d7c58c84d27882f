//! Splitting prose into sentences and words.

mod breaks;

use selex_expr::prelude::*;

pub(crate) fn register(r: &mut Registry) {
    r.function("sentences", "The sentences of `str`, each as an array of its words.")
        .example("sentences('It works. Try it!')", "[[It, works], [Try, it]]")
        .generic([("str", STRING), ("lang", STRING.default("")), ("country", STRING.default(""))], |b| {
            let returns = DataType::array(DataType::array(b.arg_type(0), false), false);
            Ok(b.apply(returns, columns(sentences)).sees_nulls().nullable(true))
        });
}

fn sentences(call: &mut Call<'_>) -> Result<ArrayRef> {
    let (texts, languages) = (call.flat(0)?, call.flat(1)?);
    // Thai is the one language for which Java has other rules, and they need a dictionary.
    let is_thai = |language: Option<&str>| language.is_some_and(|language| language.eq_ignore_ascii_case("th"));
    if languages.as_string::<i32>().iter().enumerate().any(|(row, language)| is_thai(language) && call.is_live(row)) {
        return Err(Error::not_implemented("`sentences` for Thai"));
    }
    let (mut words, mut sentence_ends, mut row_ends) = (call.bytes_builder(), vec![0], vec![0]);
    for text in texts.as_string::<i32>() {
        for sentence in breaks::sentences(text.unwrap_or_default()) {
            breaks::words(sentence).for_each(|word| words.push(word.as_bytes()));
            sentence_ends.push(words.rows() as i32);
        }
        row_ends.push(sentence_ends.len() as i32 - 1);
    }
    let sentences = layout::list(OffsetBuffer::new(sentence_ends.into()), words.into_strings(None)?, None);
    Ok(layout::list(OffsetBuffer::new(row_ends.into()), sentences, texts.nulls().cloned()))
}

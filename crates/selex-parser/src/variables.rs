//! `${key}` in SQL text.

use std::borrow::Cow;

use selex_types::Settings;

/// `text` with the value of a setting for each `${key}`, as in Spark. A key that has none gives nothing.
pub fn substitute<'t>(text: &'t str, settings: &Settings) -> Cow<'t, str> {
    let Some((before, after)) = text.split_once("${") else { return text.into() };
    let piece = |piece: &str| {
        let (reference, rest) =
            piece.split_once('}').filter(|(key, _)| !key.is_empty() && !key.contains(char::is_whitespace))?;
        let (source, key) = reference.split_once(':').unwrap_or(("spark", reference));
        matches!(source, "spark" | "sparkconf" | "hivevar" | "hiveconf")
            .then(|| settings.get(key).unwrap_or_default() + rest)
    };
    after
        .split("${")
        .fold(before.to_owned(), |done, next| done + &piece(next).unwrap_or_else(|| format!("${{{next}")))
        .into()
}

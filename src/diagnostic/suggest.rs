//! Finds the word for "did you mean".

/// The candidate that `word` is most likely a typo for, if any is near enough.
pub(crate) fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let max_distance = if word.len() > 5 { 2 } else { 1 };
    known
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= max_distance)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= max_distance)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

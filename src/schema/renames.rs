//! Renames that a user has declared. Each stays declared after it has been made.

/// One name that becomes another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rename {
    pub from: String,
    pub to: String,
}

/// Those of the `declared` renames that are still to be made, in an order that works.
///
/// They are tried in turn, and one is made if the name it is from exists and the name it is to does
/// not. A chain counts as one rename, and only if it ends in a name that `is_wanted`.
pub(crate) fn outstanding(
    declared: &[Rename],
    is_same: fn(&str, &str) -> bool,
    existed: impl Fn(&str) -> bool,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<Rename> {
    let mut made: Vec<Rename> = Vec::new();
    for Rename { from, to } in declared {
        let exists = |name: &str| {
            made.iter().any(|earlier| is_same(&earlier.to, name))
                || existed(name) && !made.iter().any(|earlier| is_same(&earlier.from, name))
        };
        if !exists(from) || exists(to) {
            continue;
        }
        let chain = made.iter().position(|earlier| is_same(&earlier.to, from));
        let origin = chain.map_or_else(|| from.clone(), |position| made.remove(position).from);
        made.push(Rename { from: origin, to: to.clone() });
    }
    made.retain(|rename| is_wanted(&rename.to) && !is_same(&rename.from, &rename.to));

    // A rename waits for the one that frees its new name, and is left out if that one is not made.
    let mut ordered: Vec<Rename> = Vec::new();
    let is_free = |name: &str, ordered: &[Rename]| {
        !existed(name) || ordered.iter().any(|earlier| is_same(&earlier.from, name))
    };
    while let Some(next) = made.iter().position(|rename| is_free(&rename.to, &ordered)) {
        ordered.push(made.remove(next));
    }
    ordered
}

/// The `declared` renames that have led to `name`, each with its position, the latest first.
#[cfg(any(feature = "builder", feature = "client"))]
pub(crate) fn leading_to<'a>(
    declared: &'a [Rename],
    name: &'a str,
) -> impl Iterator<Item = (usize, &'a Rename)> {
    let mut former = name;
    declared.iter().enumerate().rev().filter(move |(_, rename)| {
        let is_next = rename.to == former;
        if is_next {
            former = &rename.from;
        }
        is_next
    })
}

/// A name that the `declared` renames exchange with others.
///
/// Every name exists both before and after such a swap, so nothing shows whether it has been made.
#[cfg(feature = "builder")]
pub(crate) fn swapped(declared: &[Rename], is_same: fn(&str, &str) -> bool) -> Option<String> {
    let mut whole_chains: Vec<Rename> = Vec::new();
    for rename in declared {
        match whole_chains.iter_mut().find(|chain| is_same(&chain.to, &rename.from)) {
            Some(chain) => chain.to.clone_from(&rename.to),
            None => whole_chains.push(rename.clone()),
        }
    }
    whole_chains.retain(|chain| !is_same(&chain.from, &chain.to));
    // What is left once every chain that ends in a free name is taken away is a circle.
    while let Some(position) = whole_chains
        .iter()
        .position(|chain| !whole_chains.iter().any(|other| is_same(&other.from, &chain.to)))
    {
        whole_chains.remove(position);
    }
    whole_chains.into_iter().next().map(|chain| chain.from)
}

impl super::Table {
    /// Those of the `declared` renames of columns that lead from `old` to this table.
    pub(crate) fn renames_since(&self, old: &Self, declared: &[Rename]) -> Vec<Rename> {
        let existed = |name: &str| old.column(name).is_some();
        outstanding(declared, str::eq_ignore_ascii_case, existed, |name| {
            self.column(name).is_some()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rename_is_made_once_whatever_stage_a_table_is_at() {
        for (declared, old, new, expected) in [
            ("ab bc", "a", "c", "ac"),
            ("ab bc", "b", "c", "bc"),
            ("ab bc", "ac", "ac", ""),
            ("ab", "a", "ab", "ab"),
            ("ab", "ab", "ab", ""),
            ("bc ab", "ab", "bc", "bc ab"),
            ("bc ab", "ac", "bc", "ab"),
            ("ab ba", "a", "a", ""),
            ("ab ba", "b", "a", "ba"),
            ("bc ab", "ab", "b", ""),
            ("at ba tc", "ab", "ac", "ac ba"),
            ("at cd tc", "ac", "cd", "cd ac"),
            ("at ba tb", "ab", "ab", ""),
        ] {
            let parse = |pairs: &str| -> Vec<_> {
                let rename = |pair: &str| Rename { from: pair[..1].into(), to: pair[1..].into() };
                pairs.split_whitespace().map(rename).collect()
            };
            let made = outstanding(
                &parse(declared),
                str::eq,
                |name| old.contains(name),
                |name| new.contains(name),
            );
            assert_eq!(made, parse(expected), "{declared} from {old} to {new}");
        }
    }
}

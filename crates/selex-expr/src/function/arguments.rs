//! Matching the arguments of a call to parameters, where some are given as `name => value`.

use selex_types::condition::{
    DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT, UNEXPECTED_POSITIONAL_ARGUMENT, UNRECOGNIZED_PARAMETER_NAME, WRONG_NUM_ARGS,
};
use selex_types::{Result, bail, same_name};

/// For each of `parameters`, the argument that the call of `function` gives it.
///
/// Each of `args` comes with its name, if it has one. Those without a name go by position, and must come first.
pub fn place_arguments<T>(
    function: &str,
    parameters: &[&str],
    args: impl IntoIterator<Item = (Option<String>, T)>,
    case_sensitive: bool,
) -> Result<Vec<Option<T>>> {
    let mut placed: Vec<Option<T>> = parameters.iter().map(|_| None).collect();
    let mut has_named = false;
    for (written_at, (name, arg)) in args.into_iter().enumerate() {
        let position = match name {
            Some(name) => {
                has_named = true;
                let Some(position) = parameters.iter().position(|own| same_name(own, &name, case_sensitive)) else {
                    let known = parameters.join(", ");
                    bail!(UNRECOGNIZED_PARAMETER_NAME, "`{function}` has no parameter `{name}`. It has {known}.");
                };
                position
            }
            None if has_named => {
                bail!(UNEXPECTED_POSITIONAL_ARGUMENT, "In the call of `{function}`, put the named arguments last.")
            }
            None => written_at,
        };
        match placed.get_mut(position) {
            None => bail!(WRONG_NUM_ARGS::WITHOUT_SUGGESTION, "`{function}` takes {} argument(s).", parameters.len()),
            Some(Some(_)) => {
                let name = parameters[position];
                bail!(DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT, "The call of `{function}` gives `{name}` twice.")
            }
            Some(slot) => *slot = Some(arg),
        }
    }
    Ok(placed)
}

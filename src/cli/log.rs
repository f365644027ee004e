//! Shows the library's warnings, such as that it is retrying, on stderr.

use std::fmt;

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, SubscriberExt};

use super::outcome::say;

/// Only the first call has any effect.
pub(super) fn show_warnings() {
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::WARN);
    let _ = tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(ours).with(Stderr),
    );
}

/// Prints an event's message, and leaves its other fields to programs.
struct Stderr;

impl<S: Subscriber> Layer<S> for Stderr {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "message" {
                say(format!("warning: {value:?}"));
            }
        });
    }
}

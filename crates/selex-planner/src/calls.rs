//! Calls of aggregates that are built on other calls.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::quality::FixedState;
use selex_expr::aggregate::Aggregate;
use selex_expr::{Body, Expr, Kind, Symmetry};
use selex_types::{DataType, Error, Result};

use crate::AggregateCall;

impl AggregateCall {
    /// What computes this call. It is an error for a window function.
    pub fn aggregate(&self) -> Result<&Arc<dyn Aggregate>> {
        match self.function.as_application().map(|application| &application.body) {
            Some(Body::Aggregate(aggregate)) => Ok(aggregate),
            _ => Err(Error::internal("a call is not of an aggregate")),
        }
    }

    /// This call with another `aggregate` and `args`. Calls that are equal stay so only if their `tag` is equal too.
    pub fn adapted(
        &self,
        aggregate: impl Aggregate + 'static,
        args: Vec<Expr>,
        returns: DataType,
        tag: impl Hash,
    ) -> Result<AggregateCall> {
        let application = self.function.as_application().ok_or_else(|| Error::internal("a call applies nothing"))?;
        let mut application = application.clone();
        application.args = args;
        application.body = Body::Aggregate(Arc::new(aggregate));
        application.identity = FixedState::default().hash_one((application.identity, tag));
        // What is known of the function, such as that a count of no rows is zero, need no longer be true.
        application.function.properties.builtin = None;
        application.function.properties.symmetry = Symmetry::None;
        let function = Expr::new(Kind::Apply(application), returns, self.function.is_nullable());
        Ok(AggregateCall { function, ..self.clone() })
    }
}

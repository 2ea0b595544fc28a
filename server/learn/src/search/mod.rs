//! The five searches, named as in [`crate::Method`]. None of them imports another.

pub(crate) mod bottom_up;
pub(crate) mod direct;
pub(crate) mod general;
pub(crate) mod levels;
pub(crate) mod repair;

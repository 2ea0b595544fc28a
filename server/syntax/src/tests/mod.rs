mod errors;
mod parsing;
mod properties;
mod safety;

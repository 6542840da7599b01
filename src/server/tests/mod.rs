mod gate;
pub(crate) use gate::Gate;

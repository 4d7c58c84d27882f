functions! {
    /// Upper.
    upper = "upper"(str);
    /// Struct.
    r#struct = "struct"(..);
}

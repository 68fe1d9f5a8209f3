use shorten::truncate;

#[test]
fn counts_characters() {
    assert_eq!(truncate("Ångström", 8), "Ångström");
    assert_eq!(truncate("Ångström", 2), "Å…");
    assert_eq!(truncate("abc", 1), "…");
    assert_eq!(truncate("abc", 0), "");
}

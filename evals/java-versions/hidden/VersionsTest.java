class VersionsTest {
    public static void main(String[] args) {
        expect("1.9", "1.10", -1);
        expect("1.2", "1.2.0", 0);
        expect("1.02", "1.2", 0);
        expect("1.2.1", "1.2", 1);
        expect("1.99999999999999999999", "1.3", 1);
    }

    static void expect(String a, String b, int sign) {
        if (Integer.signum(Versions.compare(a, b)) != sign || Integer.signum(Versions.compare(b, a)) != -sign) {
            throw new AssertionError(a + " against " + b);
        }
    }
}

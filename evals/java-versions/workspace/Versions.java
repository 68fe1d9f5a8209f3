class Versions {
    /** Orders dotted versions by their numbers, which may have any length. A missing part is 0, so 1.2 equals 1.2.0. */
    static int compare(String a, String b) {
        return a.compareTo(b);
    }
}

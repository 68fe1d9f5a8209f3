import java.math.BigInteger;

class Versions {
    /** Orders dotted versions by their numbers, which may have any length. A missing part is 0, so 1.2 equals 1.2.0. */
    static int compare(String a, String b) {
        String[] left = a.split("\\."), right = b.split("\\.");
        int order = 0;
        for (int i = 0; order == 0 && i < Math.max(left.length, right.length); i++) {
            order = part(left, i).compareTo(part(right, i));
        }
        return order;
    }

    private static BigInteger part(String[] parts, int i) {
        return i < parts.length ? new BigInteger(parts[i]) : BigInteger.ZERO;
    }
}

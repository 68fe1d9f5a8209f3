import unittest

from intervals import merge


class Merge(unittest.TestCase):
    def test_touching(self):
        self.assertEqual(merge([(3, 5), (1, 3)]), [(1, 5)])

    def test_nested(self):
        self.assertEqual(merge([(1, 10), (2, 3), (12, 13)]), [(1, 10), (12, 13)])

    def test_empty(self):
        self.assertEqual(merge([]), [])

    def test_argument_is_left_alone(self):
        given = [(4, 5), (1, 2)]
        merge(given)
        self.assertEqual(given, [(4, 5), (1, 2)])


unittest.main()

import unittest

from intervals import merge


class Merge(unittest.TestCase):
    def test_touching(self):
        self.assertEqual(merge([(3, 5), (1, 3)]), [(1, 5)])


unittest.main()

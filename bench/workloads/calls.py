"""Little but calls of Python functions, some 30 deep.

Usage: python3 calls.py [ROUNDS]   (a round takes about a tenth of a second)
"""
import sys


def fibonacci(number):
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 30):
    fibonacci(30)

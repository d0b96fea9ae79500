# A build with two faults for docs/guides/builds.md to find: one unit is much heavier than the
# others, and the link is serial. The program itself does nothing.
CFLAGS = -O2
LIGHT = $(foreach number, 1 2 3 4 5 6, light$(number).o)

program: heavy.o tables.o $(LIGHT)
	$(CC) $(CFLAGS) -flto -flto-partition=one -rdynamic $^ -o $@

# Its code is generated only at the link.
tables.o: CFLAGS += -flto

light%.o: light.c
	$(CC) $(CFLAGS) -DUNIT=light$* -c $< -o $@

clean:
	rm -f program *.o

// A region that an exception leaves, within one that a static destructor ends.
#include <uncork/region.h>

static const uncork::region whole("whole");

int main()
{
    for (int i = 0; i < 3; i++) {
        try {
            uncork::region scope("scope");
            throw 1;
        } catch (int) {
        }
    }
}

// flags: -fPIC
void exported(void) {}
static void private(void) {}
static void empty_list() {}
inline void inlined(void) {}
__attribute__((visibility("hidden"))) void hidden(void) {}
__attribute__((weak, visibility("hidden"))) void weak(void) {}
static void variadic(int n, ...) {}
static void old_style(x) float x; {}
static void implicit_int(x) {}
static void caller(void) { old_style(1.0); empty_list(); }

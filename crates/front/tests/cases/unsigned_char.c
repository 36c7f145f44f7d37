// flags: -funsigned-char -fshort-enums
enum small { A, B };

int widen(char c, enum small *e) { return c + '\xff' + e[1]; }

"""Saves 4 x + y on 3 x 4 nodes in many ways, and some files that cannot be read."""

from pathlib import Path

import numpy as np

good, bad = Path("good"), Path("bad")
good.mkdir()
bad.mkdir()
field = np.arange(12.0).reshape(3, 4)

for number, kind in enumerate(["<f8", ">f8", "<f4", "<i8", "<i4", "u1"]):
    np.save(good / f"type{number}.npy", field.astype(kind))
np.save(good / "columns.npy", np.asfortranarray(field))
np.savetxt(good / "plain.csv", field, delimiter=",")
np.savetxt(
    good / "blanks.csv", field, fmt="%6.1f", header="a comment; with, separators"
)
np.savetxt(good / "flat.csv", field.ravel())
for name, text in {
    "excel": "\ufeff0,1,2,3\r\n4,5,6,7\r\n8,9,10,11\r\n,,,\r\n\r\n",
    "german": "0,0;1,0;2,0;3,0\n4,0;5,0;6,0;7,0\n8,0;9,0;10,0;11,0",
    "tabs": "a\tb\tc\td\n0\t1\t2\t3\n4\t5\t6\t7\n8\t9\t10\t11\n",
    "pandas": ",0,1,2,3\n0,0,1,2,3\n1,4,5,6,7\n2,8,9,10,11\n",
    "numbered": '0,1,2,3\n"0","1","2","3",\n4, 5, 6, 7,\n8,9,10,11,\n',
    "long": "y,x,v,u\n" + "".join(f"{it % 4},{it // 4},-1,{it}\n" for it in range(12)),
    "titled": "Run 7, the plate\n\nsep=;\nX;Y;U\nm;m;K\n"
    + "".join(f"{it // 4};{it % 4};{it},0\n" for it in range(12)),
    "pivot": "x,0.0,1.0,2.0,3.0\n0,0,1,2,3\n1,4,5,6,7\n2,8,9,10,11\n",
    "lone": "u\n" + "".join(f"{it},0\n" for it in range(12)),
    "fortran": "\u22120.0D0 1.0D0 2.0D0 3.0D0\n4 5 6 7\n8 9 1.0d+1 11\n",
}.items():
    (good / f"{name}.csv").write_bytes(text.encode())

np.save(bad / "turned.npy", field.T)
np.savetxt(bad / "turned.csv", field.T, delimiter=",")
np.save(bad / "complex.npy", field * 1j)
np.save(bad / "nan.npy", np.where(field == 5, np.nan, field))
(bad / "cut.npy").write_bytes((good / "type0.npy").read_bytes()[:-9])
(bad / "word.csv").write_text("0,1,2,3\n4,n/a,6,7\n8,9,10,11\n")
(bad / "ragged.csv").write_text("0,1,2,3\n4,5,6,7\n8,9,10\n")
(bad / "x_fastest.csv").write_text(
    "x,y,u\n" + "".join(f"{it % 3},{it // 3},0\n" for it in range(12))
)
(bad / "first.csv").write_text("n/a,1,2,3\n4,5,6,7\n8,9,10,11\n")
(bad / "thousands.csv").write_text("0\t1\t2\t3\n4\t5\t6\t7\n8\t9\t10\t1,100\n")
(bad / "wide.csv").write_text("0,1,2,3\n4,5,6,7\n8,9,10,11\n", encoding="utf-16")
(bad / "empty.csv").write_text("")

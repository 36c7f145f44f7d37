{
  "version": 1,
  "sources": {
    "gather.c": {
      "seconds": 0.085223,
      "functions": {
        "apply": {
          "fingerprint": "433ca5cef0366b01",
          "loops": [
            {
              "token": 6,
              "seconds": 0.085223,
              "entries": 3,
              "trips": 786432,
              "watched": {
                "is_whole": true,
                "dependences": []
              }
            }
          ],
          "calls": [
            {
              "token": 26,
              "seconds": 0.085223,
              "entries": 786432,
              "trips": 0
            }
          ]
        },
        "clear": {
          "fingerprint": "725d06928dd2849c",
          "loops": [
            {
              "token": 6,
              "seconds": 0.0,
              "entries": 1,
              "trips": 262144
            }
          ],
          "calls": []
        },
        "gather": {
          "fingerprint": "66e3f990ede53e0a",
          "loops": [
            {
              "token": 21,
              "seconds": 0.0,
              "entries": 1,
              "trips": 262144
            },
            {
              "token": 42,
              "seconds": 0.0,
              "entries": 262144,
              "trips": 658020
            }
          ],
          "calls": []
        },
        "main": {
          "fingerprint": "cf768da1984acdbd",
          "loops": [
            {
              "token": 12,
              "seconds": 0.0,
              "entries": 1,
              "trips": 262144
            },
            {
              "token": 66,
              "seconds": 0.085223,
              "entries": 1,
              "trips": 3,
              "watched": {
                "is_whole": true,
                "dependences": [
                  {
                    "first": {
                      "name": "x",
                      "writes": true,
                      "function": "apply",
                      "token": 21
                    },
                    "second": {
                      "name": "x",
                      "writes": true,
                      "function": "apply",
                      "token": 21
                    }
                  }
                ]
              }
            }
          ],
          "calls": [
            {
              "token": 45,
              "seconds": 0.0,
              "entries": 1,
              "trips": 0
            },
            {
              "token": 62,
              "seconds": 0.0,
              "entries": 1,
              "trips": 0
            },
            {
              "token": 81,
              "seconds": 0.085223,
              "entries": 3,
              "trips": 0
            },
            {
              "token": 85,
              "seconds": 0.0,
              "entries": 1,
              "trips": 0
            },
            {
              "token": 93,
              "seconds": 0.0,
              "entries": 1,
              "trips": 0
            }
          ]
        },
        "scatter": {
          "fingerprint": "e0d8997dc592a089",
          "loops": [
            {
              "token": 6,
              "seconds": 0.0,
              "entries": 1,
              "trips": 262144
            },
            {
              "token": 21,
              "seconds": 0.0,
              "entries": 262144,
              "trips": 524288
            }
          ],
          "calls": []
        },
        "total": {
          "fingerprint": "8dc0dd45a5afc0dc",
          "loops": [
            {
              "token": 11,
              "seconds": 0.0,
              "entries": 1,
              "trips": 262144
            }
          ],
          "calls": []
        }
      }
    }
  }
}

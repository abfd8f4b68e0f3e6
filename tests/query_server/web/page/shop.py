"""A small, model-written music shop in SQLite, with namesakes, accents and one long table."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta

SALES = 2500
CUSTOMERS = [
    ("Luís Gonçalves", "Campinas", "Brazil"),
    ("Eduarda Martins", "São Paulo", "Brazil"),
    ("Roberto Almeida", "Recife", "Brazil"),
    ("Fernanda Ramos", "Brasília", "Brazil"),
    ("Caio Rocha", "Manaus", "Brazil"),
    ("Ellie Sullivan", "Yellowknife", "Canada"),
    ("Mark Tremblay", "Montréal", "Canada"),
    ("Kari Nordmann", "Oslo", "Norway"),
    ("Bjørn Hansen", "Bergen", "Norway"),
    ("Hannah Schneider", "Berlin", "Germany"),
    ("Niklas Weber", "Hamburg", "Germany"),
    ("Aiko Tanaka", "Osaka", "Japan"),
]
# The artist, the year, the price and the tracks.
ALBUMS = {
    "Greatest Hits": ("Queen", 1981, 12.5, ["Bicycle Race", "Save Me"]),
    "News of the World": ("Queen", 1977, 9.5, ["Spread Your Wings"]),
    "Innuendo": ("Queen", 1991, 14, ["Headlong"]),
    "Piece of Mind": ("Iron Maiden", 1983, 11, ["The Trooper", "Revelations"]),
    "Live After Death": ("Iron Maiden", 1985, 19, ["The Trooper", "Aces High"]),
    "Rock in Rio": ("Iron Maiden", 2002, 21, ["The Trooper"]),
    "Kind of Blue": ("Miles Davis", 1959, 7.5, ["So What"]),
    "Sketches of Spain": ("Miles Davis", 1960, 8, ["Saeta"]),
    "Bitches Brew": ("Miles Davis", 1970, 16, ["Spanish Key"]),
    "Tutu": ("Miles Davis", 1986, 13, ["Portia"]),
    "Blue": ("Joni Mitchell", 1971, 8.5, ["River"]),
    "Hejira": ("Joni Mitchell", 1976, 15, ["Coyote"]),
    "Shine": ("Joni Mitchell", 2007, 17.5, ["Night of the Iguana"]),
    "Pastel Blues": ("Nina Simone", 1965, 9, ["Sinnerman"]),
    "Baltimore": ("Nina Simone", 1978, 10.5, ["Rich Girl"]),
    "Homogenic": ("Björk", 1997, 13.5, ["Jóga"]),
    "Vespertine": ("Björk", 2001, 18, ["Cocoon"]),
    "Biophilia": ("Björk", 2011, 22, ["Crystalline"]),
}
PLAYLISTS = {1: "Music", 2: "Music", 3: "Evening"}

_SCHEMA = """
CREATE TABLE artist (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE album (id INTEGER PRIMARY KEY, title TEXT, artist_id INTEGER REFERENCES artist, year INTEGER,
                    price REAL);
CREATE TABLE track (id INTEGER PRIMARY KEY, name TEXT, album_id INTEGER REFERENCES album);
CREATE TABLE playlist (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE playlist_track (playlist_id INTEGER REFERENCES playlist, track_id INTEGER REFERENCES track,
                             PRIMARY KEY (playlist_id, track_id));
CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT, city TEXT, country TEXT);
CREATE TABLE sale (id INTEGER PRIMARY KEY, name TEXT, amount INTEGER, customer_id INTEGER REFERENCES customer,
                   album_id INTEGER REFERENCES album, sold DATE);
"""


def amount_of(sale):
    """All different, and some negative."""
    return sale * 7919 % 10007 - 50


def _day_of(sale):
    return str(date(2023, 1, 1) + timedelta(sale * sale % 365))


def write_shop(path):
    artists = list(dict.fromkeys(artist for artist, *_ in ALBUMS.values()))
    tracks = [(name, album) for album, (*_, names) in enumerate(ALBUMS.values(), 1) for name in names]
    tables = {
        "artist": [(name,) for name in artists],
        "album": [
            (title, artists.index(by) + 1, year, price) for title, (by, year, price, _) in ALBUMS.items()
        ],
        "track": tracks,
        "playlist": [(name,) for name in PLAYLISTS.values()],
        "customer": CUSTOMERS,
        "sale": [
            (f"Receipt {n}", amount_of(n), n % len(CUSTOMERS) + 1, n // 7 % len(ALBUMS) + 1, _day_of(n))
            for n in range(1, SALES + 1)
        ],
    }
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(_SCHEMA)
        for table, rows in tables.items():
            database.executemany(f"INSERT INTO {table} VALUES (NULL{', ?' * len(rows[0])})", rows)
        listed = [(playlist, track) for playlist in PLAYLISTS for track in (1, 2, 3)]
        database.executemany("INSERT INTO playlist_track VALUES (?, ?)", listed)
    return path


def select(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()

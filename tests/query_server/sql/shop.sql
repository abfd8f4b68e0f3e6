CREATE TABLE towns (id INTEGER PRIMARY KEY, name VARCHAR(40), zip VARCHAR(10));
CREATE TABLE people (
    id INTEGER PRIMARY KEY, name VARCHAR(40), born DATE, height DOUBLE PRECISION, note VARCHAR(40),
    town INTEGER, boss INTEGER,
    FOREIGN KEY (town) REFERENCES towns (id)
);
CREATE TABLE orders (
    person INTEGER, line INTEGER, item VARCHAR(40), quantity INTEGER, price DECIMAL(8, 2), placed TIMESTAMP NULL,
    PRIMARY KEY (person, line), FOREIGN KEY (person) REFERENCES people (id)
);
CREATE TABLE parcels (
    id INTEGER PRIMARY KEY, person INTEGER, line INTEGER, lost INTEGER,
    FOREIGN KEY (person, line) REFERENCES orders (person, line)
);
CREATE TABLE refunds (id INTEGER PRIMARY KEY, amount INTEGER);
INSERT INTO towns VALUES (1, 'Oban', '900'), (2, 'Wick', '1000'), (3, 'Tain', '85'), (4, 'Oban', NULL);
INSERT INTO people VALUES
    (1, 'Ann Lee', '1980-01-31', 1.7, '50% off', 1, NULL), (2, 'Bo Ray', '1992-02-29', 1.85, 'a_b', 1, 1),
    (3, 'Cy Day', '1975-12-31', NULL, NULL, 2, 1), (4, 'Di Fox', NULL, 1.6, '12 kg', NULL, 2),
    (5, 'Ann Lee', '2001-07-04', 2, 'É', 4, 3);
INSERT INTO orders VALUES
    (1, 1, 'tea', 3, 2.5, '2021-03-04 10:15:30'), (1, 2, 'jam', 1, 4, '2021-03-31 00:00:00'),
    (1, 3, 'tea', 7, 2.25, '2022-01-02 23:59:59'), (2, 1, 'tea', 2, 3, '2021-12-31 08:00:00'),
    (3, 1, 'ham', NULL, 9.75, NULL), (3, 2, 'jam', 5, 5, '2020-02-29 12:00:00');
INSERT INTO parcels VALUES (1, 1, 1, NULL), (2, 1, 1, NULL), (3, 3, 2, NULL), (4, NULL, NULL, NULL), (5, 2, NULL, 1);

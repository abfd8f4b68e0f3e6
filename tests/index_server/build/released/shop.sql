CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE sale (id INTEGER PRIMARY KEY, customer_id REFERENCES customer, amount REAL, remark TEXT);
INSERT INTO customer VALUES (1, 'Ada'), (2, 'Bo');
INSERT INTO sale VALUES (1, 1, 2.5, 'gift wrapped'), (2, 1, 4, NULL), (3, 2, 4, 'left at the door'), (4, NULL, 1, NULL);

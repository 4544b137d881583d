-- lakegate write sales sales.csv --rules sales.sql
CREATE OR REFRESH STREAMING TABLE sales (
  CONSTRAINT has_customer EXPECT (CustomerID IS NOT NULL) ON VIOLATION DROP ROW,
  CONSTRAINT has_product EXPECT (Product IS NOT NULL)
) AS SELECT * FROM STREAM(raw_sales);

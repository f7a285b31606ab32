-- Databricks notebook source
-- Sums revenue by day and country.
CREATE OR REPLACE TABLE IDENTIFIER(:schema || '.gold_daily_revenue') AS
SELECT ordered_on, country, count(*) AS orders, CAST(sum(quantity * unit_price) AS DECIMAL(12, 2)) AS revenue
FROM IDENTIFIER(:schema || '.silver_orders')
GROUP BY ordered_on, country;

-- COMMAND ----------

SELECT * FROM IDENTIFIER(:schema || '.gold_daily_revenue') ORDER BY ordered_on, country;

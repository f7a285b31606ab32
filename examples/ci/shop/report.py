# Databricks notebook source
print("Orders are up to date.")

bundle:
  name: billing

include:
  - resources/*.yml

variables:
  catalog:
    default: billing_dev

targets:
  dev:
    default: true
    mode: development
  acc:
    variables:
      catalog: billing_acc

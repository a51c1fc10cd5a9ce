//! The SDK's writes as dynoxide's, without JSON in between. `None` is for what the store never
//! writes, which then goes as a request.

use aws_sdk_dynamodb::types::{self as sdk, AttributeValue};
use dynoxide::actions::transact_write_items::{
    TransactDelete, TransactPut, TransactUpdate, TransactWriteItem,
};
use dynoxide::types::{AttributeValue as Value, Item};

pub fn write(write: sdk::TransactWriteItem) -> Option<TransactWriteItem> {
    let mut converted = TransactWriteItem::default();
    if let Some(put) = write.put {
        converted.put = Some(TransactPut {
            table_name: put.table_name,
            item: item(put.item)?,
            condition_expression: put.condition_expression,
            expression_attribute_names: put.expression_attribute_names,
            expression_attribute_values: optional(put.expression_attribute_values)?,
            ..Default::default()
        });
    } else if let Some(update) = write.update {
        converted.update = Some(TransactUpdate {
            table_name: update.table_name,
            key: item(update.key)?,
            update_expression: update.update_expression,
            condition_expression: update.condition_expression,
            expression_attribute_names: update.expression_attribute_names,
            expression_attribute_values: optional(update.expression_attribute_values)?,
            ..Default::default()
        });
    } else {
        let delete = write.delete.filter(|delete| delete.condition_expression.is_none())?;
        let (table_name, key) = (delete.table_name, item(delete.key)?);
        converted.delete = Some(TransactDelete { table_name, key, ..Default::default() });
    }
    Some(converted)
}

fn optional(values: Option<shortfuse_store::Item>) -> Option<Option<Item>> {
    values.map_or(Some(None), |values| item(values).map(Some))
}

fn item(item: shortfuse_store::Item) -> Option<Item> {
    let mut converted = Item::with_capacity(item.len());
    for (name, attribute) in item {
        converted.insert(name, value(attribute)?);
    }
    Some(converted)
}

fn value(attribute: AttributeValue) -> Option<Value> {
    Some(match attribute {
        AttributeValue::S(text) => Value::S(text),
        AttributeValue::N(number) => Value::N(number),
        AttributeValue::B(bytes) => Value::B(bytes.into_inner()),
        AttributeValue::Bool(flag) => Value::BOOL(flag),
        AttributeValue::Null(flag) => Value::NULL(flag),
        AttributeValue::L(list) => Value::L(list.into_iter().map(value).collect::<Option<_>>()?),
        AttributeValue::M(map) => Value::M(item(map)?),
        _ => return None,
    })
}

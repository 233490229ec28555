"""The schemas of the SQL console."""

from marshmallow import Schema, fields

from service.schemas.field_factories import build_items_field, build_text_field, describe_field


class QuerySchema(Schema):
    sql = build_text_field("One SELECT.", 100_000, required=True)


class RowsSchema(Schema):
    columns = fields.List(fields.String())
    rows = fields.List(fields.List(fields.String(allow_none=True)), **describe_field("As PostgreSQL prints them."))
    is_cut = fields.Boolean(**describe_field("Whether there are more rows than these."))
    seconds = fields.Float()


class NamedQuerySchema(QuerySchema):
    name = build_text_field("Its name.", 200, 1, required=True)


class SavedQuerySchema(NamedQuerySchema):
    query_id = fields.Integer()
    saved_at = fields.DateTime()


class SavedQueriesSchema(Schema):
    items = build_items_field(SavedQuerySchema)


class ColumnSchema(Schema):
    name = fields.String()
    type = fields.String()
    comment = fields.String()


class ViewSchema(Schema):
    name = fields.String()
    comment = fields.String()
    columns = fields.List(fields.Nested(ColumnSchema))


class CatalogueSchema(Schema):
    views = fields.List(fields.Nested(ViewSchema))
    examples = fields.List(fields.Nested(NamedQuerySchema))

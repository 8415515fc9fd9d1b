//! The usual variables for an S3 store.

pub const SECRETS: [&str; 3] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
pub const REGION: [&str; 2] = ["AWS_REGION", "AWS_DEFAULT_REGION"];
pub const ENDPOINT: [&str; 2] = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"];

pub fn is_bucket(address: &str) -> bool {
    address.to_lowercase().starts_with("s3://")
}

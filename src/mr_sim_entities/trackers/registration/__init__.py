"""Where a camera is, from known things in its pictures. OpenCV is imported with these modules."""
